# A CPU head and GPU workers for BeamNG.tech, for Ray's cluster launcher. See docs/cluster.md.
#
#   pip install -c constraints.txt boto3 build    # `ray up` needs boto3 on this machine too
#   python -m build --wheel && ray up cluster.yaml
#
# Set the region and both images first. Each needs Python 3.11; the workers' also needs the GPU driver
# and your licensed BeamNG.tech in /opt/beamng.
cluster_name: sdc-farm
auth_mode: token # `ray up` makes ~/.ray/auth_token if you have none, and copies it to every node
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: eu-west-1
  cache_stopped_nodes: false # end idle nodes; a stopped one's disk is still paid for

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config:
      InstanceType: m6i.2xlarge
      ImageId: ami-REPLACE-WITH-YOUR-HEAD-IMAGE
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}]
  gpu:
    min_workers: 0
    max_workers: 16
    resources: {beamng: 1} # simulators of `kind: beamng` go only where this is advertised
    node_config:
      InstanceType: g5.4xlarge
      ImageId: ami-REPLACE-WITH-YOUR-BEAMNG-IMAGE
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}]

file_mounts:
  ~/sdc-farm/dist: ./dist
  ~/sdc-farm/deploy: ./deploy
  ~/sdc-farm/constraints.txt: ./constraints.txt

setup_commands:
  - test -d ~/sdc-farm/venv || python3.11 -m venv ~/sdc-farm/venv
  # pip keeps an installed wheel of the same version, so the farm's own goes first.
  - ~/sdc-farm/venv/bin/pip uninstall --yes sdc-farm
  - >-
    ~/sdc-farm/venv/bin/pip install --constraint ~/sdc-farm/constraints.txt
    "$(ls -t ~/sdc-farm/dist/*.whl | head -n 1)[beamng]"
  - grep -q sdc-farm/venv ~/.bashrc || echo 'export PATH=~/sdc-farm/venv/bin:$PATH' >> ~/.bashrc
head_setup_commands:
  - ~/sdc-farm/venv/bin/pip install --constraint ~/sdc-farm/constraints.txt boto3
worker_setup_commands: []

# ray-node.sh ends the one node that it started before, by process id, and no other Ray on the machine.
head_start_ray_commands:
  - >-
    RAY_AUTH_MODE=token bash ~/sdc-farm/deploy/ray-node.sh ~/sdc-farm/ray.pid
    ray start --head --port=6379 --object-manager-port=8076 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - >-
    RAY_AUTH_MODE=token BNG_HOME=/opt/beamng bash ~/sdc-farm/deploy/ray-node.sh ~/sdc-farm/ray.pid
    ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
