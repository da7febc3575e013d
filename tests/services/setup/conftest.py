from tests.front.agents.conftest import _signposts, vault  # noqa: F401
