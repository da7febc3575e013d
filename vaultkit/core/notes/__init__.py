"""One Markdown file: text, properties, links, names and line merges."""
