"""No table changes. The log may now overrule and reinstate a version, which an older memlab could not replay."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
