from auditkit.settings.audit import LABELS  # noqa: F401
