"""`python -m vaultkit`: what hooks run, since it needs no PATH."""

from vaultkit.cli.main import main

main()
