from auditkit.settings.audit import RunSettings  # noqa: F401
