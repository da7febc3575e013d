"""What commands are made of: views, search, checks, set-up and saving."""
