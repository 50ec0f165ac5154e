"""The numerical work behind ``SpikedModel``, ``forecast_error`` and ``simulate``.

``solver`` runs the stages of a model in this order:

1. ``covariances`` turns the covariances into a form that is cheap to invert.
2. ``gaps`` and ``bulk`` solve the resolvent's equations, on the real axis and above it.
3. ``spike_matrix`` and ``roots`` find the isolated eigenvalues, and ``entries`` their eigenvectors.
4. ``modes`` adds the fluctuations of a finite sample, and ``interior`` the bulk's eigenvectors.
5. ``voronoi`` gives the error of k-means in the limit, and ``draws`` at finite n.

A *group* is the part of a class whose points have about the same length. A *factor* is a direction
of a class whose variance stands far above the others. A *gap* is an interval that no bulk covers.
A *mode* is a predicted eigenvector, either isolated or just inside the edge of a bulk.
"""
