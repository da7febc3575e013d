"""One Markdown file: its properties, outline, links and name, and the line merge."""
