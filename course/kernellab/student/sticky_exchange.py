"""Release assignments into an exchange in which students cannot replace the course's directory."""

import stat
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseAssignment
from nbgrader.utils import self_owned


class ReleaseAssignment(ExchangeReleaseAssignment):
    def ensure_root(self) -> None:
        """Create the world-writable root, and set its sticky bit so that only owners can rename entries."""
        super().ensure_root()
        if self_owned(self.root):
            root = Path(self.root)
            root.chmod(root.stat().st_mode | stat.S_ISVTX)
