"""MIND, manifold inference from neural dynamics (Low et al. 2018; Nieh et al. 2021), one step a file.

components -> landmarks -> forest (of ppca leaves) -> transitions -> geodesics -> sammon -> maps
"""
