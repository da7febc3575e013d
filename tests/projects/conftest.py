from tests.continuity.conftest import drive, shop, vault

__all__ = ["drive", "shop", "vault"]
