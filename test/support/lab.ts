import { inject } from 'vitest';
import { Lab } from '../../lab/lab.js';
import { PodLab } from '../../lab/pod-lab.js';

/** Has no controllers: an object stays as a test wrote it. */
export const lab = new Lab(inject('controlPlane'));

/** Has the real controllers and scheduler, and a played kubelet. */
export const podLab = new PodLab(inject('podControlPlane'));
