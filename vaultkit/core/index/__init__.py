"""A folder's notes with their titles, dates and links, and how a name or a link finds one."""
