from auditkit.settings.audit import FaithfulnessSettings  # noqa: F401
