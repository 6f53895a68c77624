"""The two published methods: Viola-Jones, features and kernel regressors.

Saeed et al. regress colour and depth features with SVRs. Selim et al. regress a grid of
intensities with a multivariate relevance vector machine.
"""
