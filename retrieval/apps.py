from django.apps import AppConfig


class RetrievalConfig(AppConfig):
    name = "retrieval"
    verbose_name = "Image search"

    def ready(self) -> None:
        """Imports the modules that declare kinds of job and of change, which any process may meet."""
        from .services import deletion, label_sheets, tidy  # noqa: F401
        from .services.evaluation import runs  # noqa: F401
        from .services.maintenance import recompute, restore_upload, verify  # noqa: F401
