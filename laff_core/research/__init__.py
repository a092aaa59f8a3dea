"""The thesis, APLC-XLNet, and the experiments that compare them."""
