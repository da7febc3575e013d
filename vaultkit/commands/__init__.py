"""One module for each command. Only these combine the packages below."""
