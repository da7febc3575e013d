def test_a_request_that_is_called_open_and_was_merged(shop):
    shop.commit(20, "Drop the cart (#7)")
    shop.commit(19, "Merge pull request #8 from acme/tax")
    shop.commit(18, "Mention #9 in passing")
    stale = [
        "PR #7 is open.",
        "**PR #8** (open) adds tax.",
        "Pull request 7 is still awaiting review.",
        "The work is in an open PR #7.",
        "PR #7 is OPEN, NOT merged.",
    ]
    fine = [
        "PR #9 is open.",
        "PR #70 is open.",
        "PR #7 is merged.",
        "Issue #7 is open.",
        "While PR #7 is open, do not deploy.",
        "PR #7 was open for a week.",
        "PR #7 is open.\n\nUpdate: #7 merged.",
    ]
    assert shop.flagged(50, stale + fine) == stale


def test_unfinished_work_whose_branch_or_label_was_merged(shop):
    shop.commit(20, "Merge branch 'feat/gift-cards'")
    shop.commit(19, "SHOP-12: add coupons (#31)")
    shop.commit(18, "docs: plan SHOP-13 (#32)")
    stale = [
        "Gift cards are in progress on `feat/gift-cards`.",
        "---\ndescription: Plan for SHOP-12; build not started\n---\nSteps.",
    ]
    fine = [
        "Refunds are in progress on `feat/refunds`.",
        "---\ndescription: Plan for SHOP-13; build not started\n---\nSteps.",
        "---\ndescription: SHOP-12 is done. The rest is not started\n---\nSteps.",
        "Never rebase while `feat/gift-cards` is in progress.",
    ]
    assert shop.flagged(50, stale + fine) == stale
    assert shop.flagged(0, [longer := f"- {stale[0]} Be kind."]) == [longer]


def test_a_request_of_another_repository_is_not_held_against_this_one(shop):
    shop.commit(20, "Add tax (#14)")
    own = [
        "[PR #14](https://github.com/acme/shop/pull/14) is still open.",
        "PR #14 is still open in acme/shop.",
        "PR #14 is still open in this repo, for `src/cart.py`.",
        "PR #14 is open, as https://github.com/acme/shop/pull/14 says.\n\nSee acme/api too.",
    ]
    others = [
        "[PR #14](https://github.com/acme/api/pull/14) is still open.",
        "PR #14 is still open.\n\nhttps://git.example.invalid/acme/api/-/merge_requests/14",
        "PR #14 is still open (https://github.com/acme/api).",
        "PR #14 is still open in `acme/api`.",
        "acme/api PR #14 is still open.",
        "In the billing repo, PR #14 is still open.",
        "Upstream PR #14 is still open.",
    ]
    assert shop.flagged(50, own + others) == own
    shop.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    others.append("[PR #14](https://github.com/other/shop/pull/14) is still open.")
    assert shop.flagged(49, own + others) == own
