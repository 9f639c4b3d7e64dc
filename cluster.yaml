# A Ray cluster on AWS: a small on-demand head, and up to 16 spot workers that come and go with the work.
# Run `ray up cluster.yaml` from a clone; docs/cluster.md has the steps.
cluster_name: banditsweep
max_workers: 16
upscaling_speed: 4.0
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  # Stop the head at `ray down` and keep its disk, which holds the results.
  cache_stopped_nodes: true

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    # The head's cores are left to the driver.
    resources: {CPU: 0}
    node_config:
      InstanceType: m7a.xlarge
      ImageId: &image resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 100, DeleteOnTermination: false}
  worker:
    min_workers: 0
    max_workers: 16
    resources: {CPU: 64}
    node_config:
      InstanceType: c7a.16xlarge
      ImageId: *image
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 30}
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/banditsweep: .
rsync_exclude: ["**/.git", "**/.uv", "**/.venv", "**/build", "**/runs"]

# A node whose Python, NumPy, Numba or SciPy differs from the driver's is refused, so they are pinned.
setup_commands:
  - sudo apt-get update -q && sudo apt-get install -y -q python3-venv
  - python3 -m venv ~/uv && ~/uv/bin/pip install -q uv==0.14.0
  - test -d ~/env || ~/uv/bin/uv venv --seed --python 3.14.11 ~/env
  - ~/env/bin/pip install -q ray==2.61.0 numba==0.68.1 numpy==2.5.5 scipy==1.18.1
  - |
    grep -q RAY_AUTH_MODE ~/.profile || cat >> ~/.profile <<'END'
    export PATH=$HOME/env/bin:$PATH
    export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
    export RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9  # Ray sends one report even when they are off.
    export RAY_grpc_client_keepalive_time_ms=10000 RAY_grpc_client_keepalive_timeout_ms=10000
    END

# Workers get banditsweep's code from the driver.
head_setup_commands:
  - ~/env/bin/pip install -q boto3 ~/banditsweep

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536;
    ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
