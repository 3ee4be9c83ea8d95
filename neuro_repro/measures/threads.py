"""The matrices are small. More threads only wait for one another, and change the rounding."""

import sklearn.linear_model  # noqa: F401  The controller knows only the libraries loaded before it.
from threadpoolctl import ThreadpoolController

on_one_thread = ThreadpoolController().wrap(limits=1)
