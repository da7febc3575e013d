"""The only code that runs git.

To read, start with `repo`, `history` (a vault) or `project` (an agent's repository). To write,
start with `writer`, whose steps are `queue`, `committer`, `worktree`, `landing`, `merging` and
`remote`. The caller supplies the merge rules and the privacy check, as `rules` describes.
"""
