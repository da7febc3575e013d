from tests.content.handoffs.conftest import drive, hang, shop, vault

__all__ = ["drive", "hang", "shop", "vault"]
