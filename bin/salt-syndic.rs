fn main() -> std::process::ExitCode {
    saltire_cli::daemons::syndic()
}
