"""Integration over one ability, by quadrature on an equally spaced grid."""
