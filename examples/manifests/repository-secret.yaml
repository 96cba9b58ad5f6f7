# A repository Secret holds the credentials of a private repository. A public one needs no Secret.
# "flotilla repo add URL" tests the credentials and then creates one.
# Do not commit it to Git unencrypted.
apiVersion: v1
kind: Secret
metadata:
  name: repo-shop-deploy
  namespace: argocd
  labels:
    # With "repo-creds" here, the credentials serve every repository whose URL starts with the one below.
    argocd.argoproj.io/secret-type: repository
stringData:
  # git, helm or oci.
  type: git
  # The same URL as in the Applications.
  url: https://git.example.com/shop/deploy.git
  # Only this project's apps may use the credentials. Without this field, every project's may.
  project: shop
  # Flotilla only reads, so a read-only token is enough. For an SSH URL, give sshPrivateKey instead.
  username: deploy
  password: REPLACE_WITH_TOKEN
