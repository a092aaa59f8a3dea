"""LAFF against Omikuji Bonsai and PECOS XR-Linear, from raw text, in one run."""
