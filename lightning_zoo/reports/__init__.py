"""report.html and the results tables. They are made from runs' CSV, JSON and YAML files alone, without torch."""

from lightning_zoo.reports.files import write_run_report

__all__ = ["write_run_report"]
