"""`make soak` runs the long form of these tests."""

import os

IS_LONG = bool(os.environ.get("VAULTKIT_SOAK"))  # read now: each test clears the environment
