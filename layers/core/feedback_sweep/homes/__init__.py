"""The one place where adapters are chosen: a stack's, or a checkout's."""

# Names the checkout that the handlers work in. Unset, they are in a stack.
CHECKOUT_VARIABLE = "SWEEP_CHECKOUT"
