"""`ObjectStoragePath`, on the file systems of fsspec."""
