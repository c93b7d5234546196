// Finds Kubernetes's own programs for the tests, and installs conda-forge's builds where there are none.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PACKAGES = ['kubernetes-server=1.34.3', 'kubernetes-client=1.34.3', 'etcd=3.4.16'];
const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'];
const PREFIX = join(tmpdir(), 'nodegroup-kubernetes');

export const kubernetesProgram = (name) => join(process.env.KUBE_BIN ?? join(PREFIX, 'bin'), name);

/** Also vitest's global set-up, so that test files never race to install. */
export default function installKubernetes() {
  const missing = () => PROGRAMS.filter((name) => !existsSync(kubernetesProgram(name)));
  if (missing().length && !process.env.KUBE_BIN) {
    console.log(`The tests need a real Kubernetes. Installing ${PACKAGES.join(' ')} in ${PREFIX}`);
    spawnSync('micromamba', ['create', '-y', '-q', '-p', PREFIX, '-c', 'conda-forge', ...PACKAGES], {
      stdio: 'inherit',
    });
  }
  if (missing().length)
    throw new Error(`Install micromamba, or set KUBE_BIN to a folder that holds ${missing().join(', ')}.`);
}
