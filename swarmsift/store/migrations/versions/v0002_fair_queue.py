"""What the fair queue needs, large spec fields stored once, and each result's version."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("memory", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("large_fields", sa.Text(), nullable=True))
    op.drop_index("jobs_in_turn", "jobs")
    op.create_index("jobs_in_turn", "jobs", ["status", "owner", "lane", "turn"])
    op.create_index("jobs_by_last_lease", "jobs", ["owner", "lane", "lease_until"])
    op.add_column("results", sa.Column("version", sa.Integer(), nullable=False, server_default="1"))
    op.execute("UPDATE comparisons SET summary = NULL")  # they are worked out again, with their jobs' warnings
    op.create_table(
        "large_fields",
        sa.Column("holder_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("holder_id", "number"),
    )
