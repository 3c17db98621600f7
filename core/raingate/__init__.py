"""Predictive uncertainty for catchments and weather stations.

Names load on first use, so that ``import raingate`` and ``raingate --help`` stay quick. Here and in each
package, ``__init__.pyi`` lists the public ones, for the loader, editors and type checkers alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0.dev0"
