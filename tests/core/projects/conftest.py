from tests.content.handoffs.conftest import drive, shop, vault

__all__ = ["drive", "shop", "vault"]
