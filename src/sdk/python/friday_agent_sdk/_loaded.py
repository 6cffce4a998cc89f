"""Becomes the agent's own file. As a module that can be imported, multiprocessing's workers find it too."""

import os as _os
import pathlib as _pathlib

__file__ = _os.environ["FRIDAY_DEV_AGENT_FILE"]
exec(compile(_pathlib.Path(__file__).read_bytes(), __file__, "exec"))
