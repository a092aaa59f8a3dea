"""The sentence learner, which learns from corrected segments at once. Start with stack.py."""
