from textfs.output.shards import classify_shards as classify_shards  # noqa: F401  SHIM
from textfs.output.shards import is_shard_folder as is_shard_folder  # noqa: F401  SHIM
