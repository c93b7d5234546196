/**
 * Turns the ARN of a role session into that of its role, and returns any other ARN as it is. IAM's simulator takes no
 * session, and a policy that names one stops matching when the session ends. A session's ARN lacks the role's path.
 */
export const withoutSession = (arn: string) => arn.replace(/:sts::(\d+):assumed-role\/([^/]+)\/.*/, ':iam::$1:role/$2');
