"""The default job through HTTP on every shape of table, with the peak memory of any one process."""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from tests.support.tables import codes, frame_of

from .common import deployment, heading, load, parser, row, timed

TABLES = "iris keel-yeast4 leukemia lymphoma kdd-train letter shuttle 20000x10 200000x30 200x50000".split()


def generated(rows: int, columns: int):
    values, labels = make_classification(
        rows, columns, n_informative=6, n_redundant=2, class_sep=1.2, flip_y=0.04, random_state=0
    )
    return frame_of(values.round(4), labels)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tables", nargs="+", default=TABLES, help="names, or ROWSxCOLUMNS to generate one")
    options.add_argument("--classifier", help="the model, if not the default")
    options.add_argument("--full", nargs="*", default=["20000x10"], help="also search these without sampling rows")
    arguments, _ = options.parse_known_args()
    heading("Table", "Rows x columns", "Seconds", "Peak MB", "Kept", "Held-out score, all columns", "Notes")
    for name in arguments.tables:
        frame = generated(*map(int, name.split("x"))) if name[0].isdigit() else load(arguments.data, name)
        with deployment() as service:
            dataset_id = service.dataset(frame)
            seconds, job = timed(service.submit, dataset_id, wait=600, seed=0, classifier=arguments.classifier)
            result, metric, peak = job["result"], job["spec"]["metric"], service.peak_megabytes()
            notes = [code for code in codes(result["warnings"]) if code.startswith(("sampled", "time"))]
            if name in arguments.full:
                everything = {"max_search_rows": len(frame), "max_fit_rows": len(frame), "seed": 0}
                notes.append(
                    f"all rows: {service.submit(dataset_id, wait=600, **everything)['result']['metrics'][metric]:.3f}"
                )
        if name == "20000x10":
            grid = GridSearchCV(SVC(), {"C": [0.1, 1, 10], "gamma": np.array([0.1, 1, 10]) / 10}, n_jobs=-1)
            notes.append(f"3 x 3 GridSearchCV: {timed(grid.fit, scale(frame.iloc[:, :-1]), frame['class'])[0]:.0f} s")
        scores = f"{result['metrics'][metric]:.3f}, {result['baseline'][metric]:.3f}"
        row(
            name,
            f"{len(frame):,} x {frame.shape[1] - 1:,}",
            f"{seconds:.1f}",
            peak,
            len(result["features"]["selected"]),
            scores,
            "; ".join(notes),
        )


if __name__ == "__main__":
    main()
