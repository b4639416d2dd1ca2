"""Multi-modal neuroimaging diagnosis, from atlas features to a multi-kernel SVM."""
