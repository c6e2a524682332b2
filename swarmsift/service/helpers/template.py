"""The process from which helpers are forked imports this. So each starts at once, with all this loaded and shared.

It must start no thread, which a fork would lose.
"""

import gc
import importlib

from swarmsift.service.preload import read_and_plan_a_sample

for module in (
    "swarmsift.service.app",
    "swarmsift.service.table_csv",
    "swarmsift.tables.readers.rows_to_predict",
    "swarmsift.models.exports.onnx_file",
    "swarmsift.models.exports.skops_file",
    "swarmsift.reports.job_page",
    "swarmsift.reports.comparison_page",
    "lightgbm",
):
    importlib.import_module(module)
read_and_plan_a_sample()
gc.freeze()  # or a collection would walk all of it, and so copy its pages
