# Process 1 of the guest that is a Kubernetes node. node.py sets `settings` and `kubelet` above.
mount --make-rshared /
mkdir -p /var/lib/containerd /var/log
mount /dev/vdb /var/lib/containerd

# Pods share QEMU's own network, in which 10.0.2.2 stands for the loopback of whoever started it.
ip link set lo up
ip link add pods address 52:54:00:00:00:01 type bridge
ip link set eth0 master pods up
ip address add 10.0.2.15/24 dev pods
ip link set pods up
ip route add default via 10.0.2.2

containerd --config "$settings/containerd.toml" &
until [[ -S /run/containerd/containerd.sock ]]; do sleep 1; done
"$kubelet" --config "$settings/kubelet.json" --kubeconfig "$settings/kubeconfig.json" \
    --hostname-override guest --node-ip 10.0.2.15
