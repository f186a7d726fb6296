"""What runs inside the sandbox beside a sort, under the same policy.

The sandbox imports nothing of this project's, so these modules are joined into one driver. Their
imports under `TYPE_CHECKING` say what each takes from the others.
"""
