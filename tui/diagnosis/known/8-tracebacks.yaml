# These are tried on an unknown exception together with the traceback above it. A harmless one also
# discounts a known error, unless that is conclusive.
tracebacks:
  - kind: none
    pattern:
      - 'Exception ignored (?:in|on|while)|--- Logging error ---'
      - '(?-i:WARN(?:ING)?|INFO|DEBUG)\b[^\n]*Traceback \(most'
      - '(?:(?-i:WARN(?:ING)?)\b|falling back|ignor(?:e|ing) )[^\n]*\n(?![^\n]*(?:ERROR|exception))[^\n]*Traceback \(most'
      - 'resource_tracker\.py[^\n]*in main|usage_lib\.py|in __del__\n'
      - 'ValueError: (?:This model.s maximum context|Request is aborted)'
  - kind: crash  # a broken image, wherever it shows
    specificity: 60
    pattern: '(?:ImportError|ModuleNotFoundError): [^\n]*\Z'
    remedy: The image lacks a package, or holds versions that do not fit together. Try the last image that worked.
  - kind: kv-cache-capacity
    specificity: 70
    pattern: 'in _?check_enough_kv_cache_memory\n'
  - kind: bad-config
    specificity: 70
    pattern: '(?:server_args|arg_utils|llm_args|arg_groups/\w+|vllm/config(?:/\w+)?|configs/model_config|srtctl/core/(?:config|schema)|dynamo/\w+/args)\.py"[^\n]*\n(?:(?![^\n]*File ")[^\n]*\n)*[^\n]*(?:Value|Assertion|NotImplemented|Validation|Type|Runtime)Error[^\n]*\Z'
  - kind: bad-config
    specificity: 65
    pattern:
      - '(?:Value|Assertion|NotImplemented|Runtime)Error: [^\n]*(?:(?<![\w-])--[a-z]+-[a-z]|not (?:yet |currently )?(?:supported|compatible) (?:with|for|on|when|in|by)|incompatible with|does not support|only support|mutually exclusive|cannot be (?:used|enabled|combined|set) |must (?:be (?:set|specified|one of|a multiple|a power)|not exceed)|(?:Unsupported|Invalid|Unknown) (?:\w+ ){0,3}(?:backend|dtype|quant\w*|parser|algorithm|connector|method|mode)|max_num_batched_tokens|(?:tensor|pipeline|data|expert).parallel.size|\b(?:tp|ep|dp|pp)_size)[^\n]*\Z'
      - 'ValidationError: [^\n]*\Z'
  - kind: model-load
    specificity: 65
    pattern: '(?:in (?:\w*weight_loader\w*|load_weights|_load_w\d+|load_\w+_weight|from_pretrained|get_tokenizer|get_config|snapshot_download|hf_hub_download|\w+_weights_iterator|_prepare_weights)|/(?:huggingface_hub|safetensors)/\S+ line \d+, in \w+)\n'
  - kind: kv-transfer
    specificity: 60
    pattern: '(?:/nixl\w*/|(?:nixl|mooncake|moriio)_\w+\.py|disaggregation/(?:mooncake|nixl|mori|common)/)[^\n]*\n(?:(?![^\n]*File ")[^\n]*\n)*[^\n]*(?:RuntimeError|Exception)[^\n]*\Z'
  - kind: crash  # the engine says that it is dying of it
    specificity: 60
    pattern: 'hit an exception|encountered a fatal error|failed to start|Error in event loop'
