"""Adding pictures to a collection."""

from .adding import Labels, Report, add_files, report_damaged

__all__ = ["Labels", "Report", "add_files", "report_damaged"]
