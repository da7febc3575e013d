"""`python -m vaultkit`: what hooks run, since it needs no PATH."""

from vaultkit.front.cli.main import main

main()
