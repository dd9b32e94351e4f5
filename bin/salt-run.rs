fn main() -> std::process::ExitCode {
    saltire_cli::run::main()
}
