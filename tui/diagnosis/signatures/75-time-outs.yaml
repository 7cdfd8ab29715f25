signatures:
  - id: gave-up-waiting-for-start
    kind: startup-timeout
    tier: waited
    anchors: [timed out, timeout, become ready, failed to start, did not start, not ready, come up within,
              did not bind, not healthy, never became, did not return, canary failed, did not register, did not listen,
              front-end process within]
    pattern:
      - '(?:Timed out|Timeout\b(?![_=]))(?: \(?(?:after |of |reached ?)*[\d.]* ?\w*\)?)?:? (?:while )?waiting for .{0,200}(?:to (?:become|be|get) (?:ready|healthy|available)|to (?:start|come up|register|send initial|load|initiali[sz]e)|health|/v\d/models|\bports?\b|\bserver\b(?! resp)|\bready\b|startup|https?://)'
      - '(?:did not|didn.t|failed to) (?:become ready|start(?: up)?|come up|be ready) (?:within|in time|in \d|before|after)'
      - '(?:server|model|worker|engine|endpoint|service|weights)s? (?:\S+ ){0,2}not (?:ready|healthy) (?:after|within)'
      - 'Did not receive response from front-end process within'
      - '(?:startup|start-up|health check|readiness) (?:timed out|timeout (?:after|reached|exceeded))'
      - 'not (?:ready|healthy) (?:with)?in \d'
      - 'did not (?:bind|listen|register|return \d+)\b.{0,30} within'
      - 'never became (?:ready|healthy)'
      - 'within (?:the )?timeout\S*(?: \w+)? during startup'
      - '(?:worker ports|ZMQ addresses).{0,30} within timeout'
      - 'readiness canary failed after'
      - '(?:warm-?up|registration for \S+|initiali[sz]ation|compilation|graph capture|weight loading) timed out'
      - 'Timed out after \S+ probing'
      - 'Timeout waiting for (?:the )?(?:\w+ )?(?:server|model|engine|workers?)\b(?! resp)'
      - 'Waiting for (?:the )?(?:main|head|master) node timeout'
      - '(?:Launch|start)\w* (?:\w+ ){1,3}timeout$'
      - 'Kernels compilation timeout'
    unless: '(?-i:WARN)'
    examples:
      - 'ERROR: Timeout after 1800 seconds waiting for health endpoints.'  # SemiAnalysisAI/InferenceX:benchmarks/multi_node/amd_utils/sync.py
      - 'timeout 900 bash -c ''until curl -sf http://localhost:8000/health > /dev/null 2>&1; do sleep 10; done'' || echo "Server failed to start within 900s"'  # NVIDIA/dgx-spark-playbooks nvidia/nvfp4-quantization/README.md
      - 'Weights are not ready after waiting 1 seconds. Consider increasing SGLANG_WAIT_WEIGHTS_READY_TIMEOUT environment variable. …'  # SGLang srt/entrypoints/http_server.py
      - 'RuntimeError: Did not receive response from front-end process within 1 minutes'  # vLLM v1/engine/core.py
      - 'Encoder health check timed out after 1s'  # SGLang srt/disaggregation/encoder/http_server.py
      - 'ERROR: prefill vLLM at …:1 not ready within 5 min'  # InferenceX benchmarks/multi_node/llm-d/server.sh
      - 'ERROR: EPP did not bind 1 within 60s'  # InferenceX benchmarks/multi_node/llm-d/server.sh
      - 'FATAL: … failed — see the sync.py timeout output above for which node/port never became ready.'  # InferenceX benchmarks/multi_node/amd_utils/server_sglang.sh
      - 'RuntimeError: DP Coordinator process failed to report ZMQ addresses within timeout=1 seconds during startup. Set …'  # vLLM v1/engine/coordinator.py
      - 'ERROR: router readiness canary failed after 1s -- the router cannot complete a generation through a prefill worker (all circuits …'  # InferenceX benchmarks/multi_node/amd_utils/server_sglang.sh
      - 'TimeoutError: Registration for 1 timed out after 1s (1 attempts)'  # aiperf common/base_component_service.py
      - 'TimeoutError: Timed out after 1s probing … with model ''…'' (checked 1 time(s))'  # aiperf common/readiness_probe.py
      - 'Timeout waiting for worker ports from node 0'  # SGLang srt/managers/data_parallel_controller.py
      - 'TimeoutError: Waiting for main node timeout!'  # SGLang compile_deep_gemm.py
      - 'Launch mooncake store server timeout'  # SGLang srt/mem_cache/storage/mooncake_store/mooncake_store.py
      - 'TimeoutError: DeepGEMM Kernels compilation timeout.'  # SGLang compile_deep_gemm.py
  - id: proxy-timed-out  # nginx logs a lost request as a warning
    kind: socket-timeout
    tier: vague
    anchors: [upstream timed out, "\" 504 "]
    pattern: '(?:upstream timed out|"POST \S+ HTTP/[\d.]+" 504 )'
    remedy: A frontend took longer than nginx's proxy_read_timeout. See whether its workers are alive.
    examples:
      - '[error] 1#1: upstream timed out'  # nginx nginx
  - id: no-tokens-returned  # the client warns, and may still count the requests as completed
    kind: bad-output
    tier: news
    anchors: [Never received a valid chunk, No responses with actual content]
    examples:
      - 'Never received a valid chunk to calculate TTFT.'  # vLLM benchmarks/lib/endpoint_request_func.py
      - 'No responses with actual content were received from the server …'  # aiperf common/models/record_models.py

  # ---- Below this, a warning is only a warning ----

  - id: warning-level
    kind: none
    pattern:
      - '^(?:(?!(?-i:ERROR|Error\b)).){0,240}?(?:(?-i:(?<![\w=-])WARN(?:ING)?(?![\w=])|Warning:|\[W[\]\d ]|: W | W \| )|\[(?:warn|warning|WRN)\]|"level": ?"warn|^warning:)(?!.*(?:All requests failed|agentic trace replay for))'
      - '^(?:\[rank\d+\]:)?\W?(?-i:W)\d{3,8} \d\d:'
    examples:
      - '[TensorRT-LLM][WARNING] [json.exception.type_error.302] type must be array, but is null'  # triton-inference-server/tensorrtllm_backend/issues/396
      - '[W1226 11:11:46.135388713 socket.cpp:207] [c10d] The hostname of the client socket cannot be retrieved. err=-3'  # rig-runs/sgl-oom
  - id: hanging-up  # a client that leaves, and what Python says while it exits
    kind: none
    anchors: [ClientDisconnect, CancelledError, KeyboardInterrupt, SystemExit, Event loop is closed,
              client disconnected, disconnected from the client, interpreter shutdown, SignalException,
              "error_type=cancelled", GeneratorExit, Python is likely shutting down]
    examples:
      - 'starlette.requests.ClientDisconnect'  # Starlette requests.py
      - 'CancelledError: Socket was stopped'  # aiperf zmq/zmq_base_client.py
      - 'KeyboardInterrupt: terminated'  # vLLM entrypoints/launchers/api_server/entry.py
      - 'SystemExit: ERROR: DYNAMO_VERSION must be set for ai-dynamo wheel install'  # srt-slurm src/srtctl/runtime_scripts/dynamo_wheels.py
      - 'RuntimeError: Event loop is closed'  # CPython asyncio/base_events.py
      - 'INFO Client disconnected: 1 (total: 1)'  # aiperf api/routers/websocket.py
      - 'ValueError: Request is disconnected from the client side during dispatch. obj.rid=1'  # SGLang srt/managers/tokenizer_manager.py
      - 'RuntimeError: cannot schedule new futures after interpreter shutdown'  # CPython concurrent/futures/thread.py
      - 'SignalException: Process 1 got signal: …'  # torch distributed/elastic/multiprocessing/api.py
      - '2026-12-26T11:13:31.984898Z ERROR http-request:completions:completions_single: dynamo_llm::http::service::metrics: request completed request_id=dad59655-0553-4473-a095-d93327170ae4 model=smol endpoint=completions request_type=stream status=error error_type=cancelled error_detail=cancelled before …'  # rig-runs/srt-freeze
      - 'RuntimeError: async generator ignored GeneratorExit'  # CPython
      - 'ImportError: sys.meta_path is None, Python is likely shutting down'  # CPython

  - id: out-of-memory-unspecified
    kind: gpu-oom
    tier: explained
    anchors: [out of memory]
    pattern: '(?:Error|Exception|failed|fatal)\b.*out of memory'
    examples:
      - 'RuntimeError: Out of memory while warming up the pooler (task=…) with 1 dummy requests. Lower `max_num_seqs`.'  # vLLM v1/worker/cpu/pooling_runner.py
  - id: etcd-lease-lost  # a lease's deadline is not a socket's
    kind: connection-lost
    tier: vague
    anchors: [maintain lease, refresh lease, lease expired, requested lease not found]
    remedy: The worker lost its lease in etcd and shut down. Read etcd's log, and see whether that node was overloaded.
    examples:
      - '2026-12-26T11:13:31.782962Z ERROR dynamo_runtime::transports::etcd::lease: Unable to maintain lease. Check etcd server status …'  # rig-runs/srt-freeze
      - '2026-12-26T11:13:31.782896Z ERROR dynamo_runtime::transports::etcd::lease: Keep-alive lease expired lease_id=7587899832767365131'  # rig-runs/srt-freeze
      - 'Unable to refresh lease - deadline exceeded. Check etcd server status'  # Dynamo transports/etcd/lease.rs
      - 'etcdserver: requested lease not found'  # etcd, quoted in a public repository
  - id: watchdog
    kind: hang
    tier: waited
    fatal: true
    anchors: [watchdog timeout, Hang detected, Engine iteration timed out]
    pattern:
      - 'Watchdog timeout \((?!.*soft=True)'
      - 'Hang detected'
      - 'Engine iteration timed out'
    remedy: A step of the engine hung. Look for a rank that stopped first; if kernels were still compiling, raise the watchdog's time-out.
    examples:
      - '[2025-03-09 00:57:15 TP4] Watchdog timeout (self.watchdog_timeout=300)'  # sgl-project/sglang/issues/3752
      - 'Hang detected after 300 seconds.'  # TensorRT-LLM hang_detector.py
      - 'Engine iteration timed out. This should never happen!'  # vLLM, quoted in a public repository
  - id: engine-step-timed-out
    kind: socket-timeout
    tier: vague
    anchors: [timed out]
    pattern: 'Error: RPC call to \S+ timed out'
    remedy: A rank hung inside a step. Look for the one that stopped first; if kernels were compiling, raise VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS.
    examples:
      - '(EngineCore_DP5 pid=3824137) ERROR 05-01 20:57:41 [core.py:1138] TimeoutError: RPC call to sample_tokens timed out.'  # gpu-runs/ix-server-c
  - id: curl-timed-out  # scripts poll with curl until a server is up
    kind: socket-timeout
    tier: last-words
    anchors: ["curl: (28)"]
    examples:
      - 'curl: (28) Operation timed out after 1 milliseconds with 0 bytes received'  # curl
  - id: request-timed-out
    kind: socket-timeout
    tier: specific
    anchors: [timeout, timed out, time-out, TimedOut, deadline exceeded, DEADLINE_EXCEEDED, DeadlineExceeded,
              deadline has elapsed, zmq.error.Again]
    pattern:
      - '(?-i:(?:Read|Write|Connect|Connection|Pool|Socket|Server|API|Request|Sock\w+|exceptions\.)Timeout(?:Error|Exception)?\b(?!=))'
      - '(?:Timeout on reading data from socket|Connection timeout to host)'
      - '(?:(?:Connection|Read|Operation|Request|Socket|connect|recv|handshake)\)? (?:has )?timed out|socket\.timeout|ETIMEDOUT|\bTimedOut\b|i/o timeout|Timeout was reached)'
      - 'Gateway Time-?out'
      - 'deadline.?(?:exceeded|has elapsed)'
      - 'zmq\.error\.Again'
      - '(?:error|failed|exception).{0,500}\b(?:request|socket|read|connection|connect|endpoint) timeout\b(?![_=])'
    remedy: See whether the server was alive. If it was only slow, raise the client's time-out (for aiperf, AIPERF_HTTP_TCP_USER_TIMEOUT).
    examples:
      - 'openai.APITimeoutError: Request timed out.'  # BerriAI/litellm/issues/5316
      - '14:52:07.318 ERROR    Error in aiohttp request: SocketTimeoutError(''Timeout on reading data from socket'') (aiohttp_client.py:300)'  # aio-libs/aiohttp:aiohttp/client_proto.py
      - 'ValueError: Initial test run failed - Please make sure benchmark arguments are correctly specified. Error: Gateway Time-out'  # vllm-project/vllm/issues/19743
      - 'TimeoutError: CUDA controller deadline exceeded'  # vLLM utils/cuda_process_checkpoint.py
      - 'zmq.error.Again: Resource temporarily unavailable'  # jina-ai/clip-as-service/issues/618
      - 'ConnectionError: ray client connection timeout'  # ray util/client/worker.py
  - id: timed-out
    kind: socket-timeout
    tier: vague
    anchors: [timeout, timed out]
    pattern:
      - '(?-i:Timeout(?:Error|Exception))(?::|$|\(|[''"])'
      - '(?:(?-i:ERROR)|error:|Error:|failed:).{0,500}(?:\btimed out\b|\btimeout (?:after|while|waiting|occurred|reached|expired|exceeded)|(?::|Wait|Recv|Receive|Send) timeout$)'
    examples:
      - 'TimeoutError: timed out'  # sgl-project/sglang/pull/5292
