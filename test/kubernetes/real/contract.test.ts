import { startRealKubernetes } from '../../support/real-kubernetes.ts';
import { kubernetesContract } from '../contract.ts';

kubernetesContract(startRealKubernetes);
