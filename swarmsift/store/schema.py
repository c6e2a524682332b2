"""The tables. A change here needs a migration. JSON is kept as text."""

from enum import IntEnum, StrEnum

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def is_final(self) -> bool:
        return self not in UNFINISHED


UNFINISHED = (Status.QUEUED, Status.RUNNING)
QUICK_S = 30  # about as long as someone waits for an answer


class Lane(IntEnum):
    """Jobs that are expected to take under QUICK_S go first, until they prove otherwise."""

    QUICK = 0
    LONG = 1


metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("description", Text, nullable=False),
    Index("datasets_by_owner", "owner", "id"),
)

# A table's bytes, in pieces that fit any database. The holder is a dataset or a job.
parts = Table(
    "parts",
    metadata,
    Column("holder_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("dataset_id", Text, nullable=False),
    Column("test_dataset_id", Text),
    Column("comparison_id", Text),
    Column("status", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("lane", Integer, nullable=False),
    Column("turn", Double, nullable=False),
    Column("spent_s", Double, nullable=False),
    Column("callback_due", Double),
    Column("callback_attempts", Integer, nullable=False),
    Column("lease", Text),
    Column("lease_until", Double),
    Column("node", Text),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("error", Text),
    Column("progress", Text, nullable=False),
    Column("spec", Text, nullable=False),  # without its large fields
    Column("memory", BigInteger, nullable=False, server_default="0"),  # expected, in bytes
    Column("large_fields", Text),  # {name: number}
    Index("jobs_by_owner", "owner", "id"),
    Index("jobs_by_owner_and_status", "owner", "status", "id"),
    Index("jobs_by_dataset", "dataset_id", "id"),
    Index("jobs_by_comparison", "comparison_id", "status"),
    Index("jobs_in_turn", "status", "owner", "lane", "turn"),
    Index("jobs_by_last_lease", "owner", "lane", "lease_until"),
    Index("jobs_by_test_dataset", "test_dataset_id"),
    Index("jobs_by_callback", "callback_due"),
)

# The long values in specs. The holder is a comparison, whose jobs share them, or else a job.
large_fields = Table(
    "large_fields",
    metadata,
    Column("holder_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("value", Text, nullable=False),
)

comparisons = Table(
    "comparisons",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("description", Text, nullable=False),
    Column("summary", Text),
    Index("comparisons_by_owner", "owner", "id"),
)

results = Table(
    "results",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("result", Text, nullable=False),
    Column("version", Integer, nullable=False, server_default="1"),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    Column("version", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("checkpoints_by_job", "job_id"),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("created_id", Text, nullable=False),
    Index("idempotency_keys_by_creation", "created_id"),
)

# The processes that can run a job. A node is one `serve` or `worker` command.
slots = Table(
    "slots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("node", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
)
