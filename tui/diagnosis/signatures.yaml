# Failure signatures; docs/causes.md describes the fields and the scale of specificity.
#
# The first signature that matches a line decides, so order matters: a harmless one (`kind: none`)
# hides a line from all that follow it. Letter case never counts. Every line that holds an anchor is
# looked at in Python, so an anchor must be rare in a healthy log. Anchors of harmless ones are free.

signatures:
  # ---- Text that quotes an error without reporting one ----

  - kind: none  # shell tracing, and the source lines of a traceback
    pattern: '^(?:\d+: )?\++ |(?:^|^\d+:|[\])|]) {2,}(?:File "|(?:raise|assert|await|return|except|with|async|if|for|yield) |f?["''][^"'']*["''],?$|[\w.]+(?: = [\w.]+)?\(|\w+ = )|^\s*(?:raise \w|echo |export \w+=|#(?:SBATCH| ))'
  - kind: none  # dumps of arguments and environments
    anchors: ["Namespace(", "ServerArgs(", "server_args=", "non-default args", "with config:", "Env: ", "Command: ",
              "LlmArgs(", "LLM Args:", "RouterArgs(", "Dumping input data", "Dumping scheduler"]
    pattern: '^(?!.*(?:Error|Exception): ).{0,200}?(?:Namespace\(|ServerArgs\(|server_args=|non-default args|with config:|(?:\]|\|) (?:Env|Command): |LlmArgs\(|LLM Args:|RouterArgs\(|Dumping (?:input data|scheduler))'
  - kind: none  # prompts and answers may say anything
    anchors: [ReqInput(, "prompt: '", 'prompt: "', "prompt='", "Generated response", '"content"', "'content'", "generated_text"]
    pattern: '^(?!.*(?:Error|Exception): .*(?:ReqInput\(|prompt|content)|.*\berror=[''"]\w).*?(?:ReqInput\(|\bprompt(?:: |=)[''"]|Generated response|[''"]content[''"]: |generated_text)|^(?:(?!Error|Exception).)*(?:ReqInput\(|\bprompt(?:: |=)[''"]|[''"]content[''"]: )'
  - kind: none  # counters that stand at zero, as in nvidia-smi -q
    pattern: '^[\w /()-]{1,80} : (?:0|N/A|No)$'
  - kind: none  # autotuners try kernels that do not fit, and builders skip tactics
    anchors: [autotun, tactic, "Ignoring this choice", "not a failure", "while profiling"]
    pattern: '\[Autotuner\]|skipping tactic|tactic device request|during autotuning|autotun\w+ (?:skip|fail\w* for)|Ignoring this choice|not a failure|while profiling.*skip'
  - kind: none  # advice
    pattern: '^(?!.*(?-i:(?:Error|Exception)\b[^ ]*: |ERROR|Tried to allocate)).*(?:\bif (?:you|this|it|there|the \w+) (?:\w+ ){0,3}(?:run\w*|see\w*|encounter\w*|experienc\w*|hit\w*|get\w*|fac\w+|observ\w+|caus\w+)\b|\b(?:may|might|can|could) (?:\w+ )?(?:cause|lead to|result in|trigger|run out)|\bto (?:avoid|prevent|reduce the risk of) (?:\w+ ){0,2}(?:OOM|out.of.memory|time.?outs?|deadlock)|in case of)'

  # ---- Slurm ----

  - kind: time-limit
    specificity: 42
    anchors: [TIME LIMIT]
    pattern: 'DUE TO TIME LIMIT|has exceeded its time limit|time limit exhausted'
  - kind: node-failure
    specificity: 95
    anchors: [NODE FAIL, NODE_FAIL, "error"]
    pattern: 'DUE TO NODE FAILURE|error: Node failure on|(?:job|step) \S+ (?:\w+ ){0,3}node fail|State=NODE_FAIL|\d[ |]+NODE_FAIL\b|error: .*(?:Nodes? \S+ not responding|Nodes \S+ are still not ready|Something is wrong with the boot)'
  - kind: node-failure
    specificity: 46
    anchors: [error]
    pattern: 'error: (?:Task launch for \S+ failed on node \S+ (?:Communication|Socket|Header|Zero|Unspecified|Invalid job cred)|Prolog (?:failed|hung)|.*job prolog failed)'
  - kind: preempted
    specificity: 85
    anchors: [DUE TO PREEMPTION, PREEMPTED]
    pattern: 'DUE TO PREEMPTION|(?:srun|salloc|slurmstepd)\S* .*\bpreempted\b|State=PREEMPTED'
  - kind: preempted
    specificity: 41
    anchors: [DUE TO JOB REQUEUE]
    remedy: Slurm put the job back in the queue. It starts again from its first point.
  - kind: cancelled
    specificity: 12
    anchors: [CANCELLED AT]
    pattern: '\*\*\* JOB \S+ (?:ON \S+ )?CANCELLED AT'
  - kind: cancelled
    specificity: 12
    anchors: [CANCELLED AT]
    pattern: '\*\*\* STEP \S+ (?:ON \S+ )?CANCELLED AT'
  - kind: cancelled
    specificity: 10
    anchors: [Force Terminated job]
  - kind: host-oom
    anchors: [oom-kill, oom_kill, OOM Killed, OOMKilled, out of memory, OUT_OF_MEMORY, memory limit]
    pattern: 'Detected [1-9]\d* oom.kill|invoked oom-killer|oom-kill:constraint|have been OOM Killed|Reason: +OOMKilled|OOMKilled"?[:=] ?true|\b(?:was|been|got) OOMKilled|tasks? [\d,-]+: Out Of Memory|(?:cgroup )?out of memory: Kill|(?:State=|\d[ |]+)OUT_OF_MEMORY\b|exceeded (?:job |step |its )?memory limit'
    remedy: The kernel killed a process for memory. Ask Slurm for more (--mem=0 takes a whole node's), or shrink CPU offloading.

  # ---- Errors that hold wherever they stand, even run together with another rank's INFO line ----

  - kind: host-oom
    anchors: [low on memory, DefaultCPUAllocator, node memory usage, memory pressure]
    pattern: 'killed due to (?:the node running low on memory|memory pressure)|DefaultCPUAllocator: (?:can.t allocate|not enough)'
  - kind: gpu-oom
    anchors: [OutOfMemoryError]
    pattern: '(?:^|[\])%] *|(?<=[a-z])(?=torch))(?:torch\.(?:cuda\.)?)?OutOfMemoryError: (?:CUDA|HIP)'
    remedy: Lower the memory fraction, the batch size or the largest CUDA graph, or use more GPUs.

  # ---- Lines that say the program carries on ----

  - kind: startup-timeout  # InferenceX's scripts and srtctl, some of which use no log level
    specificity: 43
    anchors: [did not get healthy, did not become healthy, Health check failed after, not ready after, "failed to start"]
    pattern: 'did not (?:get|become) healthy|Health check failed after \d+ attempts|etcd not ready after|(?:NATS|etcd|mooncake_master[\w ]*) failed to start'
    remedy: See how far the slowest worker got. If it was still loading, raise health_check.max_attempts.
  - kind: none
    anchors: [INFO, DEBUG, TRACE, NOTICE, "[I]", "[INF]", "[DBG]"]
    pattern: '^(?!.*pyxis: )(?:(?!(?-i:ERROR|WARN|Error\b)).){0,160}?(?-i:(?<![\w=-])(?:INFO|DEBUG|TRACE|NOTICE)(?![\w=])|\[I\]|\[(?:info|debug|notice|INF|DBG)\]|"level": ?"(?:info|debug)")'
  - kind: none
    pattern: '^\W?(?-i:I)\d{3,8} \d\d:'
  - kind: none
    anchors: [retry, retries, attempt, try again, trying, reconnect, waiting, not ready, not yet, "still ", polling, requesting, downloading]
    pattern: '^(?!.*(?:giving up|gave up|exhausted|max(?:imum)? retries (?:exceeded|reached)(?! with url)|(?:after|all) \d+ (?:\w+ )?(?:attempts|retries|tries)|no (?:more )?retr|not retry))(?!(?:.*[\])] )?[\w.]+(?:Error|Exception): ).*(?:\bretrying\b|will (?:retry|try again|reconnect)|\bretry(?: in| after|:? #?\d| attempt)|trying (?:again|port|next|another)|\breconnecting\b|\battempt:? #?\d+(?: ?(?:/|of) ?\d+|\)| failed| timed out)|not (?:ready|available|up) yet|not yet (?:ready|available)|still (?:waiting|starting|loading)|(?:^|[\].] )(?-i:Waiting|Polling) (?!.*(?:timed out|failed\b))|thrown while requesting|Error while downloading from|trying to resume)'
  - kind: none
    anchors: [fall, ignor, skip, continu, disabl, non-fatal, harmless, "will be", instead, "this is", "which is", "will not be",
              optimal, recovered, rescheduled, default, warning, best-effort, best effort, No such container, proceeding]
    pattern: '^(?!(?:.*[\])] )?[\w.]+(?:Error|Exception): )(?!.*(?:UCX +ERROR|pyxis: )).*(?:\bfall(?:ing|s|ed)? ?back\b|\bignor(?:e|ed|ing)\b(?![_-])|\bskipping\b|\b(?:continuing|proceeding)\b|\bdisabling\b|non-fatal|harmless|will (?:be (?:disabled|skipped|unavailable)|not be (?:used|available))|\busing \S+ instead|(?:this|which) is (?:expected|normal)|sub-?optimal|\brecovered\b|\brescheduled\b|\busing (?:the )?default\b|(?:silence|suppress) this warning|best.effort|No such container|\b(?:is|are|been) disabled\b)'
  - kind: none  # requests that an engine takes back and runs again
    anchors: [out of memory happened, Retract requests, is preempted by, retracted_reqs]
  - kind: none  # counts of nothing
    anchors: [error, fail, timeout, timed out]
    pattern: '^(?!.*(?-i:Error|ERROR|WARN)).*(?:(?<![\w.:=#-])(?<!rank )(?<!task )(?:0|no|zero) (?:errors|failures|failed|timeouts)\b|(?:errors|failed|failures|timeouts)(?: \w+)?[:=] *0\b(?![.x]\d*[1-9]))'

  # ---- Disk, ports and containers ----

  - kind: disk
    anchors: [No space left, Disk quota exceeded, Stale file handle, Stale NFS, Input/output error,
              Read-only file system, ENOSPC, EDQUOT, Not enough space left, insufficient free space, Insufficient space in,
              not enough free disk, database space exceeded, disk is full, disk I/O error, transport endpoint shutdown]
    pattern: '^(?!.*(?:(?-i:Warning|WARNING)|NCCL WARN|UCX +\w+|ibv_|RDMA).*(?:Input/output|Read-only|free disk)).*?(?:No space left|Disk quota exceeded|Stale (?:NFS )?file handle|Input/output error|Read-only file system|\bENOSPC|\bEDQUOT|Not enough space left|insufficient (?:free space|space in)|not enough free disk|database space exceeded|disk is full|disk I/O error|after transport endpoint shutdown)'
  - kind: disk
    specificity: 80
    anchors: [/dev/shm]
    pattern: '(?:failed to extend|Error while creating shared memory segment|unable to (?:write|allocate) \w+ \w*) ?.{0,20}/dev/shm'
    remedy: /dev/shm is full or too small. Clear what earlier jobs left there, or give the container more.
  - kind: port-in-use
    anchors: [in use, EADDRINUSE, AddrInUse, already allocated, is not available, is used by a process, error]
    pattern: 'Address (?:already |is already )?in use|EADDRINUSE|AddrInUse|port\b.{0,30}(?:already (?:in use|allocated)|is in use|is used by a process)|port (?:at )?\d+ is not available|Could not find (?:an? )?(?:open|free|available) port'
  - kind: container
    specificity: 75
    anchors: ["pyxis: ", spank_pyxis]
    pattern: '(?:error|fatal): pyxis: (?! *\[(?:INFO|WARN)\]|printing|ignoring)|pyxis: (?:failed|couldn.t|container start)|spank_pyxis\S* .*failed'
    remedy: Read the enroot lines below it. Check the image's path or name, the mounts, and registry credentials.
  - kind: container
    specificity: 75
    anchors: [error, enroot-, nvidia-container-cli, Docker daemon, docker API, docker.sock, OCI runtime, user namespace,
              manifest unknown, pull access denied, toomanyrequests, no matching manifest, squashfs, ImagePull,
              Container image path, "FATAL: "]
    pattern: 'Error response from daemon|(?:connect to|while trying to connect to) the docker (?:daemon|API)|docker: (?:Error|invalid reference)|OCI runtime \w+ failed|nvidia-container-cli: .*(?:error|failed)|enroot-\w+: (?:failed|error|could|cannot)|failed to create user namespace|manifest unknown|pull access denied|toomanyrequests|no matching manifest|Err(?:or)?ImagePull|ImagePullBackOff|Container image path (?:does not|is not)|SQUASHFS error|(?:find|read) (?:a )?(?:valid )?SQUASHFS superblock|(?:un|mk)squashfs\b.*(?:failed|error)|FATAL: +(?:container creation|while \w+ image)|\[ERROR\] +(?:URL \S+ returned error code|Invalid image|Could not (?:acquire rootfs|retrieve digest|process JSON|parse (?:auth|digest))|Failed to mount|Checksum validation|\S+/hooks\.d/\S+ exited|(?:No such file or directory|File already exists): \S+(?:\.sqsh|enroot\S*))|^Error: (?:enroot import|.*squash (?:file|not readable|invalid))|Failed to invoke spank plugin|unrecognized option .--container-'

  # ---- Memory ----

  - kind: kv-cache-capacity
    anchors: [for the cache blocks, KV cache is needed, stored in KV cache, available KV cache memory, for the KV cache,
              increase --mem-fraction-static, auto-fit max_model_len, Not enough GPU memory for, Not enough space for mamba,
              alloc_req_slots runs out, lower your batch size]
    pattern: 'No available memory for the cache blocks|KV cache is needed|(?:larger|greater) than the (?:maximum number of tokens that can be stored in KV cache|available KV cache memory)|no GPU memory for the KV cache|Not enough memory.*increase --mem-fraction-static|Cannot auto-fit max_model_len|Not enough GPU memory for .*cache|Not enough space for mamba|alloc_req_slots runs out|out of memory\. Try to lower your batch size'
  - kind: kv-cache-capacity
    specificity: 82
    anchors: [error, assertion]
    pattern: '^(?!.*(?-i:WARN)).*?(?:(?:not enough|insufficient|no (?:free|available)|out of|too (?:few|small)|ran out of) (?:\w+ ){0,4}(?:KV.?cache|cache blocks|kv.?blocks)|KV.?cache\b.{0,40}(?:too small|insufficient|not (?:large )?enough|exhausted|cannot (?:fit|hold))|KV.?Cache(?: \(\d+\))? must be large enough|max_running_requests? is zero|Can.t allocate new blocks|No free blocks? (?:found|left|available)|Cannot get \d+ free blocks|exceeds (?:the )?available (?:Mamba |KV )?cache blocks|impossible to fit .*kv.?cache|max_total_num_tokens.{0,20}(?:<=|negative|too small))'
  - kind: kv-cache-capacity
    specificity: 60
    anchors: [exceeds the maximum number of tokens]
    pattern: 'Request \S+ exceeds the maximum number of tokens'
  - kind: host-oom
    anchors: [host memory, bad_alloc, MemoryError, Cannot allocate memory, "can't allocate memory", cudaHostAlloc,
              cudaMallocHost, cudaHostRegister, hipHostMalloc, memory allocation of, "runtime: out of memory", ENOMEM,
              pinned memory, host alloc, Failed to malloc]
    pattern: '^(?!.*(?:ibv_|NCCL WARN Call|UCX +\w+|register memory|reg_mr|static TLS|(?-i:Warning|WARNING))).*?(?:(?:Not enough|insufficient|out of) (?:free |available |pinned )?host memory|std::bad_alloc(?!: (?:out_of_memory|CUDA))|(?<!\w)(?-i:_?(?:Array)?MemoryError)(?!.*(?:VRAM|CUDA|HIP))|Can(?:no|.)t allocate memory|(?:cudaHostAlloc|cudaMallocHost|cudaHostRegister|hipHostMalloc).*(?:out of memory|fail)|memory allocation of \d+ bytes failed|runtime: out of memory|\bENOMEM\b|(?:failed|unable) to allocate .{0,30}(?:pinned|host) memory|Failed to (?:CUDA host alloc|malloc) \d)'
    specificity: 86
  - kind: gpu-oom
    anchors: [Free memory on device, memory capacity is unbalanced, still draining]
    pattern: 'Free memory on device .*is less than|memory capacity is unbalanced. Some GPUs may be occupied|GPUs still draining'
    remedy: Another process holds memory on this GPU. Clear the node or exclude it, or lower the memory fraction.
  - kind: gpu-oom
    anchors: [out of memory, OutOfMemory, OUT_OF_MEMORY, OUT_OF_RESOURCES, ALLOC_FAILED, MemoryAllocation, out-of-memory,
              Failed to CUDA, RESOURCE_EXHAUSTED, error]
    pattern: '(?:CUDA|HIP|GPU|device|ROCm|NCCL|cuda\w+|hip\w+)\b.{0,80}out.of.memory|out of memory.{0,60}\b(?:GPU|CUDA|HIP|device)\b|OutOfMemory|ERROR_OUT_OF_(?:DEVICE_)?MEMORY|ERROR_OUT_OF_RESOURCES|STATUS_ALLOC_FAILED|(?:cuda|hip)ErrorMemoryAllocation|Failed to CUDA [cm]alloc|RESOURCE_EXHAUSTED: Out of mem|bad_alloc: out_of_memory|(?:not enough|insufficient) (?:free |available )?(?:GPU memory|device memory|VRAM)|(?:cudaMalloc|hipMalloc|cuMemCreate|cuMemAlloc)\w*(?:\([^)]*\))? failed|Requested amount of GPU memory.*could not be allocated'

  # ---- The GPU itself ----

  - kind: bad-config
    specificity: 86
    anchors: [no kernel image, invalid device ordinal, Duplicate GPU detected, driver version is insufficient,
              unsupported toolchain, NoBinaryForGpu, driver on your system is too old]
    remedy: The image or the number of ranks does not fit this node's GPUs or driver.
  - kind: gpu-fault
    specificity: 85
    anchors: [uncorrectable, "Xid ", fallen off the bus, GPU is lost, GPU_IS_LOST, GPU Hang, requires reset, double bit,
              busy or unavailable, system not yet initialized, determine the device handle, GPU reset]
    pattern: 'uncorrectable (?:ECC|NVLink)|ECC_?uncorrectable|NVRM: Xid|\bXid (?:error )?\d|fallen off the bus|GPU.is.lost|GPU Hang|GPU requires reset|double bit ECC|busy or unavailable|Error \d+: system not yet init|determine the device handle|amdgpu.*GPU reset'
    remedy: The hardware or its driver is at fault. Exclude the node and tell the cluster's admins.
  - kind: gpu-fault
    specificity: 85
    anchors: [illegal memory access, ILLEGAL_ADDRESS, IllegalAddress, an illegal instruction was, misaligned address,
              device-side assert triggered, unspecified launch failure, Memory access fault, HSA_STATUS_ERROR,
              "], thread: [", launch timed out, HW Exception, device not ready]
    pattern: 'illegal memory access|ILLEGAL_?ADDRESS|an illegal instruction was|misaligned address|device-side assert triggered|unspecified launch failure|Memory access fault|HSA_STATUS_ERROR|\], thread: \[.*Assertion|launch timed out|HW Exception|error: device not ready'
    remedy: A kernel misbehaved. Try the last image that worked or another backend; CUDA_LAUNCH_BLOCKING=1 names the kernel.
  - kind: gpu-fault
    specificity: 58
    anchors: [error, Cuda failure, HIP failure, CUBLAS_STATUS, CUDNN_STATUS, GPUs are available, Failed to initialize NVML]
    pattern: '^(?!.*(?-i:Warning|WARNING|\[W\])|.*unhandled (?:cuda|hip) error|.*NCCL WARN .*(?:NVLS|MNNVL|Multicast)).*?(?:\b(?:CUDA|HIP)(?: runtime| driver)? error(?::| in| \d| at)|(?-i:CUDA_ERROR_[A-Z])|(?-i:(?:cuda|hip)Error[A-Z])|Triton Error \[(?:CUDA|HIP)\]|(?:Cuda|HIP) failure|(?:CUBLAS|CUDNN|HIPBLAS)_STATUS_(?:EXEC|INTERNAL|NOT_INIT|MAPPING)|No (?:CUDA|HIP) GPUs are available|Failed to initialize NVML|CUDA unknown error|Error Code \d+: Cuda (?:Runtime|Driver))'

  # ---- The model ----

  - kind: model-load
    specificity: 80
    anchors: [error, fatal, gated repo, Repository Not Found, Model path, "Can't load", Cannot find any model weights]
    pattern: '^(?!.*(?-i:WARN|Warning)).*?(?:SafetensorError|while deserializing header|(?:GatedRepo|RepositoryNotFound|RevisionNotFound|EntryNotFound|HFValidation|HfHubHTTP|OfflineModeIsEnabled)\w*(?:Error)?:|access (?:a )?gated repo|Repository Not Found for url|Model path (?:does not exist|is not a dir)|Can.t load (?:the )?(?:tokenizer|config|model|weights)|Cannot find any model weights|is not a local folder and is not a valid model|does not appear to have (?:a file|files) named|Incorrect path_or_model_id|Invalid repository ID or local directory|Repo id must|couldn.t connect to .https://huggingface|Model architectures? .*(?:not supported|failed to be inspected)|(?:Unsupported|Unknown) (?:model )?architectures?|does not recognize this architecture|has no (?:SGLang|vLLM) implementation|Unrecognized (?:model|configuration class)|weights were not (?:initialized|loaded)|in loading state_dict|no module or parameter named|PytorchStreamReader failed|invalid load key|Weights only load failed|(?:No such file|not found|no file named).{0,200}(?:\.safetensors|\.gguf|config\.json|tokenizer\.(?:json|model)|pytorch_model)|(?:failed|unable) to (?:load|download|fetch) (?:the )?(?:model|weights|checkpoint|tokenizer)|FATAL(?: ERROR)?: model (?:\S+ )?not found|incomplete after hf download|Model staging failed|Consistency check failed|could finish the model loading|requires you to execute the|contains custom code which must|Tokenizer class \w+ does not exist|untagged enum (?:Model|PreTokenizer)Wrapper)'

  # ---- Settings ----

  - kind: bad-config
    specificity: 80
    anchors: [error]
    pattern: '(?-i:error): (?:unrecognized arguments|argument [-\w]|the following arguments are required|ambiguous option|unexpected argument|invalid value)|Error: (?:No such option|Missing (?:option|argument)|Invalid value for)|s(?:batch|run|alloc): error: .*(?:invalid (?:partition|account|qos|generic|feature|--)|node configuration is not available|More processors requested|violates accounting|Memory specification can)'
    remedy: This version does not take that option or value. Compare with a sibling recipe that uses the same image.
  - kind: bad-config
    specificity: 80
    anchors: [error, "Unknown parameter: ", ": unbound variable", Config file not found, Invalid config in]
    pattern: '^(?!.*(?-i:WARN|Warning)).*?(?:\d validation errors? for \w*(?:Config|Args|Settings|Options)|required environment variables? (?:are|is) not set|^Unknown parameter: |: unbound variable$|Config (?:error|file not found):|Invalid config in|marshmallow\S*ValidationError|yaml\.\w+\.\w+Error|^Error: (?:--[\w-]+ (?:is required|must be)|(?:(?:unsupported|unknown|expected|computed) (?:\w+ )?)?(?-i:[A-Z]+_[A-Z_]+)\b|.*exceeds configured|this recipe )|(?:must be|not|should be) (?:evenly )?divisible by|User-specified max_model_len|User-specified context_length|greater than the derived|LLM got invalid argument|(?:Args|Config)\.__init__\(\) (?:got an unexpected|missing)|Extra inputs are not permitted|World size \(\d+\) is larger|number of required GPUs exceeds|Unknown quantization method|Quantization method specified in the model config)'

  # ---- Between workers ----

  - kind: kv-transfer
    specificity: 60
    anchors: [timed out when bootstrapping, KVPoll., done signal after bootstrapping, expired KV blocks, kv cache transfer, kv transfer timeout, KV-cache transfer]
    pattern: 'timed out when bootstrapping|timed out .*KVPoll\.|fail to receive KV Cache transfer done signal|Releasing expired KV blocks|KV.?(?:cache )?transfer.{0,40}(?:time.?out|timed out)(?![_=])|(?:time.?out|timed out).{0,40}KV.?(?:cache )?transfer'
    remedy: The peer was dead or too slow. If it is only overloaded, raise the disaggregation time-outs or add workers.
  - kind: kv-transfer
    specificity: 60
    anchors: [error, transfer fail, bootstrap fail, handshake fail, Failed to transfer, NIXL_ERR, KV load fail, mooncake session, with prefill instance,
              transport retry counter, Failed to send kv, Failed to register memory, No available RNIC, Failed to modify QP, transfer timeout, transfer timed out,
              Failed to get prefill, Transfer Engine init, Failed to open segment, Failed to pull, Failed to recv kv, "] Session "]
    pattern: '^(?!.*NCCL WARN).*?(?:KVTransferError|(?:Decode|Prefill) (?:transfer|bootstrap|handshake) failed|(?:Mooncake|NIXL|MoRI\w*|KV(?:.?cache)?|RDMA|TENT|UCX) (?:\w+ )?(?:transfer|handshake|xfer) (?:fail|error|timed? ?out)|Failed to (?:transfer|send|recv|receive|pull) (?:\w+ )?(?:KV|blocks)|NIXL_ERR_\w+|nixl\w+Error|KV load fail(?:ure|ed)\b(?!_)|mooncake session .*(?:not alive|failed)|Los[ts]\w* connection with prefill instance|transport retry counter exceeded|Failed to register memory|No available RNIC|Failed to modify QP|(?:batch |sync )+(?:data )?transfer timeout|\] Session \S+ failed|(?:Error|Exception): (?:NIXL|Mooncake|MoRI|UCX)\b|(?:Error fetching|Failed to get) prefill .*info|Transfer Engine initialization failed|Failed to open segment|(?:Exception|Error) in (?:sendAndRemoveResponse|DataSender|DataReceiver|CacheSender|CacheReceiver|kv cache transfer)|(?-i:UCX +ERROR))'
  - kind: kv-transfer  # an error logged by one of the transfer engines' own files
    specificity: 56
    anchors: [error, "transport.cpp", "worker_pool.cpp", "transfer_engine", "transfer_metadata", "rdma_endpoint", "rdma_context", nixl_agent.cpp, ucx_backend.cpp, ucx_utils.cpp]
    pattern: '(?-i:\b[EF])\d{4,8} .{0,40}\b(?:\w+_transport|worker_pool|transfer_engine\w*|transfer_metadata\w*|rdma_\w+|nixl_agent|ucx_\w+)\.cpp:|(?-i:ERROR).{0,30}\[(?:nixl|mooncake|moriio|p2p_nccl)\w*\.py:\d+\] (?!Traceback)\w[^:]*(?:fail|timed out)'
  - kind: connection-lost
    specificity: 40
    anchors: [NCCL WARN]
    pattern: 'NCCL WARN .*(?:Connection (?:closed|reset|refused)|Socket recv failed|Broken pipe)'
  - kind: collective
    specificity: 60
    anchors: [collective operation timeout, collective timeout, Timeout at NCCL, NCCL operations have failed, monitoredBarrier, watchdog got stuck, DeepEP, all2all communication, Barrier timed out, dump signal]
    pattern: 'caught collective operation timeout|collective timeout|Timeout at NCCL work|NCCL operations have failed|failed to pass monitoredBarrier|watchdog got stuck|DeepEP(?: [\w-]+){0,6} (?:timeout|error)\b(?![_=])|Fault detected in EP all2all|Barrier timed out|(?:Observed|Received) .{0,20}dump signal'
    remedy: One rank never arrived. Look for the rank that died or hung first; if there is none, suspect the fabric.
  - kind: collective
    specificity: 59
    anchors: [NCCL WARN, RCCL WARN]
    pattern: '[NR]CCL WARN (?!.*(?:non-fatal|client reregistration|GID table|port active|NUMA auto|iommu|being ignored|deprecated|not supported|Could not (?:find|open|enable)|Failed to (?:open lib|find)|No device found|Missing "|Unable to (?:open|query)|ibv_(?:open_device|get_device_list|query)|set affinity)).*(?:Got (?:completion|CQE)|fatal|failed|error|no socket interface|Mismatched|truncated|timed out|unable to)'
    remedy: Check the node's InfiniBand links and NCCL_SOCKET_IFNAME, and whether the peer named here was alive.
  - kind: collective
    specificity: 57
    anchors: [error, NCCL communicator was aborted, nvshmem, timeout for dispatch, timeout for combine, MPI_ERR, gloo]
    pattern: '^(?!.*(?-i:WARNING)).*?(?:[NR]CCL (?:error|failure)|(?-i:nccl(?:System|Internal|Remote|UnhandledCuda)Error|ncclInvalid(?:Usage|Argument))|DistBackendError(?!.*(?:store->get|wait timeout|Socket Timeout|key-value store))|NCCL communicator was aborted|nvshmem.*(?:non-zero status|init\w* failed|error status|failed)|timeout for (?:dispatch|combine)|MPI_ERR_\w+|An error occurred in MPI_|gloo.*Timed out waiting \d+ms for|Gloo connectFullMesh failed(?!.*(?:timed out|timeout|refused|closed|reset)))'
  - kind: socket-timeout
    specificity: 60
    anchors: [timeout, timed out]
    pattern: '\[c10d\].*(?:timed out|likely a timeout)|client socket has timed out|(?-i:Socket Timeout)\b(?![_=:]| set| is)|wait timeout after \d+ ?ms|DistStoreError.*time|Timed out after \d+ seconds waiting for clients|waiting for \d+ clients|Timed out initializing process group|RendezvousTimeoutError'
    remedy: A rank could not reach the others in time. Check that all ranks started, and the address and interface that they use.
  - kind: connection-lost
    specificity: 40
    anchors: ["[c10d]", should dump]
    pattern: '\[c10d\] (?:sendBytes|recvValue|recvVector|recvBytes) failed|Failed to check the "should dump" flag'

  # ---- Waiting for a server to come up ----

  - kind: startup-timeout
    specificity: 43
    anchors: [timed out, timeout, become ready, failed to start, did not start, not ready after, come up within]
    pattern: '^(?!.*(?-i:WARN)).*?(?:(?:Timed out|Timeout\b(?![_=]))(?: \(?(?:after|of|reached) ?[\d.]* ?\w*\)?)?:? (?:while )?waiting for .{0,120}(?:to (?:become|be|get) (?:ready|healthy|available)|to (?:start|come up|register)|health|/v1/models|\bports?\b|\bserver\b(?! resp)|\bready\b|startup|https?://)|(?:did not|didn.t|failed to) (?:become ready|start(?: up)?|come up|be ready|respond) (?:within|in time|in \d|before|after)|(?:server|model|worker|engine|endpoint|service|weights)s? (?:\S+ ){0,2}not ready after|Did not receive response from front-end process within|(?:startup|start-up|health check|readiness) (?:timed out|timeout (?:after|reached|exceeded)))'

  # ---- Below this, a warning is only a warning ----

  - kind: socket-timeout  # servers log a lost request as a warning
    specificity: 55
    anchors: [upstream timed out]
    remedy: A frontend took longer than nginx's proxy_read_timeout. See whether its workers are alive.
  - kind: none
    anchors: [warn, "[W", ": W "]
    pattern: '^(?:(?!(?-i:ERROR|Error\b)).){0,240}?(?:(?-i:(?<![\w=-])WARN(?:ING)?(?![\w=])|Warning:|\[W[\]\d ]|: W )|\[(?:warn|warning|WRN)\]|"level": ?"warn|^warning:)(?!.*(?:All requests failed|agentic trace replay for))'
  - kind: none
    pattern: '^(?:\[rank\d+\]:)?\W?(?-i:W)\d{3,8} \d\d:'
  - kind: none  # a client that hangs up, and what Python says while it exits
    anchors: [ClientDisconnect, CancelledError, KeyboardInterrupt, "SystemExit", GeneratorExit, Event loop is closed, "got signal: 15", "got signal: 2",
              client disconnected, disconnected from the client, interpreter shutdown, Python is likely shutting down, SignalException]

  - kind: gpu-oom
    specificity: 70
    anchors: [out of memory, OOM error]
    pattern: '(?:Error|Exception|failed|fatal)\b.*out of memory|out of memory.*\b(?:error|failed)|Tried to allocate|\bOOM error'

  - kind: socket-timeout
    specificity: 60
    anchors: [timeout, timed out, time-out, ETIMEDOUT, TimedOut, deadline exceeded, DEADLINE_EXCEEDED, DeadlineExceeded, deadline has elapsed, zmq.error.Again]
    pattern: '(?-i:(?:Read|Write|Connect|Connection|Pool|Socket|Server|API|Request|Sock\w+)Timeout(?:Error|Exception)?\b(?!=))|Timeout on reading data from socket|(?:Connection|Read|Operation|Request|Socket|connect|recv|handshake)\)? (?:has )?timed out|socket\.timeout|ETIMEDOUT|\bTimedOut\b|Gateway Time-?out|Connection timeout to host|i/o timeout|deadline.?(?:exceeded|has elapsed)|zmq\.error\.Again|(?:error|failed|exception).*\b(?:request|socket|read|connection|connect) timeout\b(?![_=])'
    remedy: See whether the server was alive. If it was only slow, raise the client's time-out (for aiperf, AIPERF_HTTP_TCP_USER_TIMEOUT).
  - kind: crash
    specificity: 44
    anchors: [watchdog timeout, Hang detected]
    pattern: 'Watchdog timeout \(|Hang detected'
    remedy: A step of the engine hung. Look for a rank that stopped first; if kernels were still compiling, raise the watchdog's time-out.
  - kind: socket-timeout
    specificity: 50
    anchors: [timeout, timed out]
    pattern: '(?-i:Timeout(?:Error|Exception))(?::|$|\(|[''"])|(?:(?-i:ERROR)|error:|Error:|failed:).*(?:\btimed out\b|\btimeout (?:after|while|waiting|occurred|reached|expired|exceeded)|: timeout$)'

  - kind: connection-lost
    specificity: 40
    anchors: [error, by peer, by remote, Connection refused, Connection reset, Broken pipe, disconnected, No route to host, Network is unreachable,
              Bad Gateway, prematurely closed, no live upstreams, Stream ended before, no responders, lost connection, connection lost, lost communication, Failed to connect]
    pattern: '^(?!curl: \((?:7|52|56)\)|\w+: (?:write error|error writing)|.*(?:ssh|nc): connect).*?(?:Connection (?:closed|reset) by (?:remote )?peer|Connection refused|ConnectionRefused|ConnectionReset|ConnectionAborted|Connection aborted|Broken ?pipe|Server ?disconnected|RemoteDisconnected|RemoteProtocolError|Client(?:Connector|Connection|OS|Payload)\w*Error|ChunkedEncodingError|IncompleteRead|TransferEncodingError|(?-i:(?:API)?Connect(?:ion)?Error|httpx\.ReadError|httpcore\.ReadError)|Cannot connect to host|Response payload is not completed|peer closed connection|No route to host|Network is unreachable|Bad Gateway|prematurely closed|no live upstreams|Stream (?:ended|disconnected) before|no responders|lost (?:connection|communication)|connection (?:was )?lost|Connection was likely closed|DistNetworkError|client socket has failed to connect to any|(?:Error|Exception)\b.{0,80}(?:(?:Failed|Unable|Could not|Cannot) (?:to )?connect to|no servers available)|error sending request|connection closed before|unexpected end of file|StatusCode\.UNAVAILABLE|lease (?:expired|not found|revoked)|(?:refresh|renew) lease)'

  # ---- Deaths ----

  - kind: crash
    specificity: 60
    anchors: [Segmentation fault, Segfault encountered, SIGSEGV, Bus error, Illegal instruction, Floating point exception, panicked at, stack smashing, double free, corrupted size, invalid pointer]
    pattern: '^(?!.*srun: error|.*Traceback).*?(?:Segmentation fault|Segfault encountered|(?:\*\*\* |signal:? |by )SIGSEGV|Bus error|Illegal instruction|Floating point exception|panicked at|stack smashing|double free or|corrupted size vs|free\(\): invalid pointer)'
    remedy: Native code crashed. Try the last image that worked; a bus error often means that /dev/shm is full.
  - kind: crash
    specificity: 30
    anchors: [" Killed", SIGKILL, "code -9", "code: -9", "signal 9", "code 137"]
    pattern: '\d+ Killed\b|tasks? [\d,-]+: Killed|(?:signal|by) (?:9\b|SIGKILL)|code:? (?:-9|137)\b(?! \(SIGKILL\), a common)|Signal 9 \(SIGKILL'
    remedy: Something killed the process, most often the kernel for want of host memory. `sacct` or the node's `dmesg` tells.
  - kind: none  # ended on request
    anchors: [exit, code, signal, Terminated]
    pattern: '(?:exit(?:ed)?(?: with)?(?: exit)?|return) ?(?:code|status) ?[:=]? ?(?:0|143|130|-15|-2)\b|tasks? [\d,-]+: (?:Terminated|Interrupt)'
  - kind: crash  # these only pass on the news of another error
    specificity: 20
    anchors: [error, died, sigquit, Critical process, crashed with, "core dumped", terminate called, MPI_ABORT, exited on signal, non-zero exit code]
    pattern: 'Engine core initialization failed|EngineDeadError|EngineGenerateError|(?:Async|MQ)EngineDeadError|Engine process failed to start|WorkerProc initialization failed|died unexpectedly|scheduler (?:died|is dead)|\bpid \d+ died|\) died with exit|(?:Process|Server|Worker)(?: process)?(?: \d+)? died|\(server died\)|\) died; tearing|Received sigquit from a child|Critical process .* exited|crashed with exit code|core dumped|terminate called|MPI_ABORT was invoked|exited on signal|returned a? ?non-zero exit|ChildFailedError|ProcessExitedException|RayActorError|ActorDiedError|Executor worker returned error|Server process terminated unexpectedly|Initialization failed\. Please see|RuntimeError: cancelled|Fatal Python error'
    remedy: This only reports that a process died. Its own log, or the lines before this one, should say why.
  - kind: crash
    specificity: 18
    anchors: [Initial test run failed, requests failed, request(s) failed, request failure rate, request error rate exceeded, completed zero requests, agentic trace replay, Warmup failed]
    pattern: 'Initial test run failed|All requests failed|FAIL: request failure rate|request error rate exceeded|completed zero requests|all \d* ?(?:inference )?request\(?s\)? failed|agentic trace replay (?:exited with|produced invalid|for conc=\d+ failed)|Error: Warmup failed'
    remedy: The client's requests failed. The server's log should say why.
  - kind: crash
    specificity: 15
    anchors: [error, failed with exit code, Sweep failed]
    pattern: 'srun: error: \S+ tasks? [\d,-]+: (?:Exited with exit code|Aborted|Segm|Bus|Illegal|Floating)|(?:Benchmark|Eval-only evaluation|run_eval) failed with exit code|Sweep failed \(exit|error: execve\(\)|^Error: (?:Failed to (?:install srtctl|extract JOB_ID)|salloc failed|sbatch failed|Job \d+ failed before)'
    remedy: A step failed without a known error. Read the end of its log.
  - kind: crash
    specificity: 5
    anchors: [command not found, Permission denied, error]
    pattern: ': command not found$|^\S+: .*Permission denied$|^Error: \S'
    remedy: The job ended just after this line. Read the lines before it.

  # ---- Any other exception. This one must stay last: `tracebacks` applies to it. ----

  - kind: crash
    specificity: 45
    anchors: [error, exception, Assertion, "what():", Check failed, FATAL, "Failed: ", "Failure: ", "Unavailable: ", "Exhausted: ",
              "NotFound: ", "Unsupported: ", TimeoutExpired, "OutOfResources", StopIteration, ": No module named"]
    pattern: '(?:^\s*|^\d+: |[\])|]:? +|\.py:\d+: )(?-i:(?:[a-z_]\w*\.)*(?:[A-Z]\w*(?:Error|Exception|[a-zL]Failed|[a-zL]Failure|Unavailable|Exhausted|NotFound|Expired)|Exception|[a-z]\w*\.(?:[Ee]rror|Unsupported)|OutOfResources|StopIteration))(?:\(\w+\))?(?:: |:?$)|^\S*python[\d.]*: No module named|what\(\): |\[ERROR\] Assertion failed|Assertion `.*failed|\] Check failed: |^Error: (?=.*\bCaused by)|(?-i:\bFATAL\b)[\]:]'

# These are tried on an unknown exception together with the traceback above it. A harmless one also
# discounts a known error, unless that is conclusive.
tracebacks:
  - kind: none
    pattern: 'Exception ignored (?:in|on|while)|--- Logging error ---|(?-i:WARN(?:ING)?|INFO|DEBUG)\b[^\n]*Traceback \(most|(?:(?-i:WARN(?:ING)?)\b|falling back|ignor(?:e|ing) )[^\n]*\n(?![^\n]*(?:ERROR|exception))[^\n]*Traceback \(most|resource_tracker\.py[^\n]*in main|usage_lib\.py|in __del__\n|ValueError: (?:This model.s maximum context|Request is aborted)'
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
    pattern: '(?:Value|Assertion|NotImplemented|Runtime)Error: [^\n]*(?:(?<![\w-])--[a-z]+-[a-z]|not (?:yet |currently )?(?:supported|compatible) (?:with|for|on|when|in|by)|incompatible with|does not support|only support|mutually exclusive|cannot be (?:used|enabled|combined|set) |must (?:be (?:set|specified|one of|a multiple|a power)|not exceed)|(?:Unsupported|Invalid|Unknown) (?:\w+ ){0,3}(?:backend|dtype|quant\w*|parser|algorithm|connector|method|mode)|max_num_batched_tokens|(?:tensor|pipeline|data|expert).parallel.size|\b(?:tp|ep|dp|pp)_size)[^\n]*\Z|ValidationError: [^\n]*\Z'
  - kind: model-load
    specificity: 65
    pattern: '(?:in (?:\w*weight_loader\w*|load_weights|_load_w\d+|load_\w+_weight|from_pretrained|get_tokenizer|get_config|snapshot_download|hf_hub_download|\w+_weights_iterator|_prepare_weights)|/(?:huggingface_hub|safetensors)/\S+ line \d+, in \w+)\n'
  - kind: kv-transfer
    specificity: 60
    pattern: '(?:/nixl\w*/|(?:nixl|mooncake|moriio)_\w+\.py|disaggregation/(?:mooncake|nixl|mori|common)/)[^\n]*\n(?:(?![^\n]*File ")[^\n]*\n)*[^\n]*(?:RuntimeError|Exception)[^\n]*\Z'
  - kind: crash  # the engine says that it is dying of it
    specificity: 60
    pattern: 'hit an exception|encountered a fatal error|failed to start|Error in event loop'
