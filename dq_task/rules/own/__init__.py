"""The user's own rules. A template in dq.yaml and a Python function each become a declaration, and that a rule."""
